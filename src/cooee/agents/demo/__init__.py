"""The scripted agents of `cooee demo`. They call no model and run no command."""
