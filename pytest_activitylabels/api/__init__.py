"""This folder does each job from start to end. The plugin and the commands are thin callers of it."""
