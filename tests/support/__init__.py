"""What the tests share: tiny models, small studies and synthetic runs."""
