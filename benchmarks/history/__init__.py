"""What history costs: beside MemPalace, and as it grows."""
