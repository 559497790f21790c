"""Local, hosted and callable models behind one interface."""
