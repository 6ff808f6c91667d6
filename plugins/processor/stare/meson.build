# The processors for STARE.
processors += {
  'stare': {},
  'stare_time': {},
}
