"""Body-rate tracking, on a craft that turns freely but cannot translate."""
