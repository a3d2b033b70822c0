"""Which page of a new site succeeds each page of the old one."""
