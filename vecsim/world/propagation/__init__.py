"""The signal between a vehicle and a station, or between two vehicles."""
