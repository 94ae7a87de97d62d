"""What `import scorer` offers: the commands that read a history, for notebooks and programs."""
