// The struct through which generated C takes one sample, and a made-up one for its self-test.
#pragma once

#include "core/exchange/source/spelling.h"
#include "core/project/schema.h"
#include "core/samples/samples.h"

namespace espalier {

struct CInputs {
    /// `prefix` begins the public names.
    CInputs(const Schema& schema, const std::string& prefix);

    /// The struct's members, and further declarations for the header.
    std::string members, declarations;
    /// For the source file, and for the start of the function that predicts.
    std::string definitions, preparation;
    /// By the name of each of the program's inputs: a pointer to it.
    std::map<std::string, std::string> addresses;
    int64_t flashBytes = 0, structBytes = 0, staticBytes = 0;

    /// Statements that fill `input` with the values of `sample`.
    std::string madeUp;
    Samples sample{1};

private:
    void addCategory(const InputPort& port, const std::string& prefix, int64_t index);
    void addNumber(const InputPort& port, int64_t index);
    void addLookup(const ColumnSchema& column, const std::string& function);
    void addTexts(const InputSchema& input);
    void addArray(const InputPort& port, const std::string& member);

    Identifiers names_;
};

}  // namespace espalier
