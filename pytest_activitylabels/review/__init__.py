"""In a blind review, people choose between two variants' labels, or mark single labels pass or fail."""
