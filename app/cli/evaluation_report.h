// What `evaluate` says beyond the score, as JSON and as text.
#pragma once

#include "core/analysis/verdict.h"
#include "core/base/json.h"

namespace espalier::cli {

struct Report {
    Json json;
    std::string text;

    void addFigures(const Outcomes& outcomes, const Schema& schema);
    void addVerdict(const Verdict& verdict, const Schema& schema);
};

}  // namespace espalier::cli
