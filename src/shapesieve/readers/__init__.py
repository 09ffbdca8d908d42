"""`Reader`, which joins reading and teaching, and the measuring of one against labels."""
