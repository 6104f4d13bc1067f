"""Who may use the server: the account that started it, and whoever has its token."""
