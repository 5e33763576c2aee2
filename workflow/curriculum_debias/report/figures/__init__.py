"""The built-in figures. Planning imports these modules for the names alone, so their other imports are lazy."""
