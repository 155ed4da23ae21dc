"""Assignment sheets: who does which task, in which order."""
