"""The whole analysis of collected ratings, as the command line and the web app run it."""
