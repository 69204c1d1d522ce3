"""One path: a strategy sees a day, its weights become a target, and an account trades to it."""
