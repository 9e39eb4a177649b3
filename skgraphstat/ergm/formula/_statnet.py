"""The names of statnet's terms that this package lacks, to refuse them as such."""

_VALUED = """
    atleast atmost CMP cyclicalweights equalto greaterthan ininterval nodecovar
    nodeicovar nodeisqrtcovar nodeocovar nodeosqrtcovar nodesqrtcovar nonzero
    smallerthan sum transitiveweights B rank.deference rank.edgecov rank.inconsistency
    rank.nodeicov rank.nonconformity
"""
_LACKING = """
    attrcov b1covrange b2covrange b1factordistinct b2factordistinct coincidence degcor
    degcrossprod dyadcov hamming hammingmix localtriangle nodecovrange nodeicovrange
    nodeocovrange nodefactordistinct nodeifactordistinct nodeofactordistinct
    simmelianties tripercent Curve Exp For I Label Log NodematchFilter Offset
    Parametrise Parametrize Prod Proj1 Proj2 Project S Symmetrize
    EdgeAges degree.mean.age degrange.mean.age edge.ages edgecov.ages edgecov.mean.age
    edges.ageinterval mean.age nodefactor.mean.age nodemix.mean.age
    CMBL L b1dspL b2dspL ddspL despL dnspL dgwdspL dgwespL dgwnspL dspL espL nspL
    gwb1dspL gwb2dspL gwdspL gwespL gwnspL mutualL twostarL
"""
# What takes the place of btergm's terms for panels, in a TemporalERGM.
_BTERGM = {
    "memory": "Persist(~edges)",
    "delrecip": "edgecov(t(previous_wave))",
    "timecov": "Cross(~edges, ~.Time)",
}
VALUED_ARGUMENTS = "form", "threshold"
NO_VALUED_TIES = (
    "is for valued ties, and only binary ones are modelled here. Choose a threshold "
    "for the weights, and use the binary terms"
)


def reason_for_lacking(name: str) -> str:
    """Say why a term of statnet's is not available; empty if it is not theirs."""
    if name in _VALUED.split():
        return f"{name} {NO_VALUED_TIES}"
    if name in _LACKING.split():
        return (
            f"{name} is a term of statnet that skgraphstat lacks. Drop it, or write "
            "its change statistic with @change_statistic"
        )
    if name in _BTERGM:
        return f"{name} is a term of btergm. In a TemporalERGM, use {_BTERGM[name]}"
    return ""
