"""The build beside the browser's own rate, and a large build beside a small one."""
