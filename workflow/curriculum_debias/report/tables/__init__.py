"""The built-in tables. Planning imports these modules for the names alone, so their other imports are lazy."""
