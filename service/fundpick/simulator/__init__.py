"""An invented market with known truth, in CVM's file formats, for the demo, the tests and the benchmarks."""

from fundpick.simulator.files import write_market
from fundpick.simulator.scenario import REAL_SIZE, Scenario, Signal
from fundpick.simulator.server import Fault, Reply, StandIn, stand_in
from fundpick.simulator.simulation import Simulation, simulate
from fundpick.simulator.styles import FundKind

__all__ = [
    "REAL_SIZE",
    "Fault",
    "FundKind",
    "Reply",
    "Scenario",
    "Signal",
    "Simulation",
    "StandIn",
    "simulate",
    "stand_in",
    "write_market",
]
