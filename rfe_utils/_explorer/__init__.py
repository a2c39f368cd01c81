"""How an explorer is shown: matplotlib draws the axes, and a short script moves the curves.

A widget's state lives in the kernel, and is lost with it. So a notebook gets two outputs, stored sliders in
plain HTML and live ones, and explorer.css shows the live ones only while they work.
"""
