# The processors for STARE.
processors += {
  'join': {'more': files('../join/groups.c', '../join/match.c', '../join/scan.c', '../join/sides.c', '../join/spread.c')},
  'stare': {},
  'stare_time': {},
}
