"""Models: what they hold, their file, its checks and its migrations."""
