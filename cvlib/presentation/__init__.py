"""What the notebooks show: claims, figures and explorers."""
