"""Feature maps, and the one ridge solver."""
