"""What `%tfcheck explore` opens for an operator such as `-` or `+=`."""
