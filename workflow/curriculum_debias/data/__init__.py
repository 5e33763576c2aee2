"""Reading, preprocessing and tokenization of labelled examples."""
