"""Tables, figures and the page, all computed from stored runs."""
