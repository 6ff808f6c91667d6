# The processors for STARE.
