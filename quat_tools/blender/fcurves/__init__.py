"""One F-curve as arrays, and arrays as an F-curve."""
