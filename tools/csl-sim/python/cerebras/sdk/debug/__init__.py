"""Reading a simulation's memory."""
