"""What a graph can be coloured and ranked by: its own facts, measurements, and a user's table, each as `NodeValues`."""
