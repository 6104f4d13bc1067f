"""What several formats share: protobuf, JSON, lazy attributes and progress."""
