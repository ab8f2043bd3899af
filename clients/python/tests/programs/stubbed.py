"""stubbed.py PROGRAM PREFIX runs a program that makes videos, with no provider and no video service."""

import os
import runpy
import sys
from types import SimpleNamespace

import bank
import requests
from agents import MultiProvider
from openai_agent import Scripted


def post(url, json, **options):
    bank.transfer(json["prompt"], 3)
    return SimpleNamespace(raise_for_status=lambda: None, json=lambda: {"id": "job-1"})


model = Scripted([("start_video", {"prompt": "A desk lamp."})])
model.prefix = sys.argv[2]
MultiProvider.get_model = lambda self, name: model
requests.post = post
os.environ["SUME_API_KEY"] = "none"
bank.line_up()
runpy.run_path(sys.argv[1], run_name="__main__")
