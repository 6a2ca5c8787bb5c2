"""Full-size accuracy and speed. Each command rewrites its table in docs/."""
