# @package _global_
# Only a name, which begins those of the files in airframe/<airframe>/.
