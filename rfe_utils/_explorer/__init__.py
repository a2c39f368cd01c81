"""How an explorer is shown: matplotlib draws the axes, and a short script moves the curves.

By default it is plain HTML. A widget's state lives in the kernel, so it is lost on a restart, and its
messages can arrive before there is a chart to take them.
"""
