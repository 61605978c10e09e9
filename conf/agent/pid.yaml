name: pid
kind: fixed
gains: {} # each task's are in recipe/
