"""How pages change from one capture to the next."""
