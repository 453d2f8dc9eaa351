"""The link `urban`: line of sight for each vehicle and station, by 3GPP TR 37.885."""
