"""ConnectTel, a fictional carrier, and the support system built on its records."""
