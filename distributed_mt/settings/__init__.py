"""Every option, declared once, and the settings that the options resolve to."""
