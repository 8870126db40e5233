"""What every layer shares. Import from the modules: several of them are slow to load."""
