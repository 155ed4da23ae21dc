"""The one way in which designs are judged and compared, whatever the question."""
