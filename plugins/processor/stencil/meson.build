# The processors for user functions.
