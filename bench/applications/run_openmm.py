"""A hundred steps of a small box of charged pairs."""

import numpy as np
import openmm

SIDE = 10
SPACING = 0.4


def main() -> None:
    system, charges, bonds = openmm.System(), openmm.NonbondedForce(), openmm.HarmonicBondForce()
    charges.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    system.setDefaultPeriodicBoxVectors(*(np.eye(3) * SIDE * SPACING))
    for atom in range(SIDE**3):
        system.addParticle(40)
        charges.addParticle(0.2 * (-1) ** atom, 0.3, 0.9)
        if atom % 2:
            bonds.addBond(atom - 1, atom, SPACING, 100)
    system.addForce(charges)
    system.addForce(bonds)
    integrator = openmm.VerletIntegrator(0.002)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    lattice = np.array(list(np.ndindex(SIDE, SIDE, SIDE))) * SPACING
    context.setPositions(lattice + np.random.default_rng(1).random(lattice.shape) * 0.05)
    integrator.step(100)
    print(context.getState(getEnergy=True).getPotentialEnergy())


if __name__ == "__main__":
    main()
