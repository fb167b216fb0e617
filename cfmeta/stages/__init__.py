"""Config in, tasks out, tables assembled."""
