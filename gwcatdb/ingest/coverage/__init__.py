"""What a revision covers: its searches, their quantities and its FAR cut."""
