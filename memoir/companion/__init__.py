"""The optional companion: two voices, their faces, and drawing."""
