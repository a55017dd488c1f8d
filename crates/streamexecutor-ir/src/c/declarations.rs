//! Structs, tables, the signature, and what is declared for the whole function.

use super::Dialect;
use super::prelude::Number;
use super::writer::Writer;
use crate::kernel::{
    Kernel, Layout, Len, MAX_BLOCK_THREADS, Mem, Node, Record, Scalar, Space, Stmt, WARP, any_stmt,
    names, walk,
};

/// Every struct in the kernel's memories, each after those in its fields.
pub fn records(kernel: &Kernel) -> Vec<&Record> {
    fn collect<'a>(layout: &'a Layout, found: &mut Vec<&'a Record>) {
        match layout {
            Layout::Array(element, _) | Layout::Slice(element) => collect(element, found),
            Layout::Record(record) if !found.contains(&&**record) => {
                record.fields.iter().for_each(|field| collect(&field.1, found));
                found.push(record);
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    kernel.memories.iter().for_each(|memory| collect(&memory.layout, &mut found));
    found
}

impl Writer<'_> {
    fn record_name(&self, record: &Record) -> String {
        let number = self.records.iter().position(|known| *known == record);
        format!("{}_t{}", names::plain(&record.name, "record"), number.expect("all are collected"))
    }

    pub fn field_name(record: &Record, field: usize) -> String {
        format!("{}_{field}", names::plain(&record.fields[field].0, "field"))
    }

    /// Declares `declarator` with a layout. A slice is one of its elements.
    fn declaration(&self, layout: &Layout, declarator: &str) -> String {
        match layout {
            Layout::Scalar(ty) => format!("{} {declarator}", ty.rust_name()),
            Layout::Record(record) => format!("{} {declarator}", self.record_name(record)),
            Layout::Slice(element) => self.declaration(element, declarator),
            Layout::Array(element, len) => {
                let len = len.known();
                match declarator.starts_with('*') {
                    true => self.declaration(element, &format!("({declarator})[{len}]")),
                    false => self.declaration(element, &format!("{declarator}[{len}]")),
                }
            }
        }
    }

    /// Declares a whole array.
    pub fn array_declaration(&self, mem: Mem) -> String {
        self.declaration(
            &padded(&self.kernel.memories[mem.0].layout),
            &names::of_memory(self.kernel, mem),
        )
    }

    /// A whole memory, as an expression.
    pub fn memory(&self, mem: Mem) -> String {
        let (name, memory) = (names::of_memory(self.kernel, mem), &self.kernel.memories[mem.0]);
        let value =
            if self.syntax.can_overflow { format!("SE_VALUE({name})") } else { name.clone() };
        match (&memory.space, &memory.layout) {
            (Space::Param, Layout::Array(..)) => value + ".items",
            (Space::Param, Layout::Record(_)) => value,
            _ => name,
        }
    }

    fn structure(&mut self, name: &str, align: usize, fields: Vec<String>) {
        self.line(match align {
            1 => "typedef struct {".into(),
            _ => format!("typedef struct SE_ALIGN({align}) {{"),
        });
        fields.iter().for_each(|field| self.line(format!("{field};")));
        self.line(format!("}} {name};\n"));
    }

    /// The type of a pointer to a slice's elements, with a name or without.
    fn pointer(&self, mem: Mem, name: &str) -> String {
        let memory = &self.kernel.memories[mem.0];
        let qualifiers = match memory.space {
            Space::Global { writable: true } => self.syntax.global.into(),
            Space::Global { writable: false } => format!("{}const ", self.syntax.global),
            _ => self.syntax.shared_pointer.to_string(),
        };
        qualifiers + &self.declaration(&memory.layout, &format!("*{name}"))
    }

    /// Everything up to the opening brace, and the slices made from the parameters.
    pub fn header(&mut self, entry: &str) {
        for record in self.records.clone() {
            let fields = record.fields.iter().enumerate();
            let fields =
                fields.map(|(at, field)| self.declaration(&field.1, &Self::field_name(record, at)));
            self.structure(&self.record_name(record), record.align, fields.collect());
        }
        let table_bindings = self.tables();
        let (mut params, mut bindings, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        for &mem in &self.kernel.params {
            let (name, memory) = (names::of_memory(self.kernel, mem), &self.kernel.memories[mem.0]);
            // `restrict` would let the compiler keep values in registers across a barrier or a fence,
            // and so miss what other threads wrote.
            let is_exchanged = any_stmt(&self.kernel.body, &Stmt::orders_accesses)
                && !self.kernel.is_read_only(mem);
            let restrict = if is_exchanged { "" } else { self.syntax.restrict };
            let restricted = self.pointer(mem, &format!("{restrict} {name}"));
            let mut bind = |start: String| {
                bindings.push(format!(
                    "{} = ({})({start} + {name}_offset);",
                    self.pointer(mem, &name),
                    self.pointer(mem, "")
                ));
            };
            params.push(match (&memory.space, &memory.layout, self.syntax.has_buffers) {
                (Space::Param, Layout::Scalar(Scalar::Bool), _) => format!("u8 {name}"),
                (Space::Param, Layout::Array(..), _) => {
                    self.structure(
                        &format!("{name}_t"),
                        1,
                        vec![self.declaration(&memory.layout, "items")],
                    );
                    self.aggregate_param(&format!("{name}_t"), mem, &mut bindings)
                }
                (Space::Param, Layout::Record(record), _) => {
                    self.aggregate_param(&self.record_name(record), mem, &mut bindings)
                }
                (Space::Param, ..) => format!("const {}", self.declaration(&memory.layout, &name)),
                (Space::Global { writable }, _, true) => {
                    bind(format!("{name}_buffer"));
                    let access = if *writable { "" } else { "const " };
                    sizes.extend([format!("{name}_offset"), format!("{name}_len")]);
                    format!("global {access}u8*{restrict} {name}_buffer")
                }
                (Space::Shared, _, true) => {
                    sizes.push(format!("{name}_len"));
                    restricted
                }
                (Space::Shared, _, false) => {
                    bind("se_dynamic".into());
                    format!("usize {name}_offset, usize {name}_len")
                }
                _ => format!("{restricted}, usize {name}_len"),
            });
        }
        let block = self.kernel.block.map(|block| block.map(Len::known));
        let last = if self.syntax.has_buffers {
            let fields = sizes.iter().map(|size| format!("usize {size}; ")).collect::<String>();
            self.line(format!("typedef struct {{ {fields}u64 tag; SE_PIECE_FIELDS }} se_sizes;\n"));
            let sizes = sizes.iter().map(|size| format!("const usize {size} = se_given.{size};"));
            bindings.splice(..0, sizes.chain(["const u32 se_tag = se_given.tag;".into()]));
            bindings.insert(0, "SE_FIRST_ONLY;".into());
            "const se_sizes se_given"
        } else {
            bindings.insert(0, "SE_UNFOLD_GRID;".into());
            "u32 se_tag SE_GRID_PARAM"
        };
        if self.has_warps && self.dialect == Dialect::OpenCl {
            self.line("__attribute__((intel_reqd_sub_group_size(32)))");
        }
        self.line(format!("{} {entry}(", (self.syntax.kernel)(block)));
        params.iter().for_each(|param| self.line(format!("    {param},")));
        let tables = if table_bindings.is_empty() { "" } else { " SE_TABLE_PARAM" };
        self.line(format!("    {}, {last}{tables}) {{", self.syntax.fault_params));
        bindings.iter().chain(&table_bindings).for_each(|binding| self.line(binding));
        for &mem in &self.analysed.hints.aligned {
            let name = names::of_memory(self.kernel, mem);
            self.line(format!(
                "{name} = ({})__builtin_assume_aligned({name}, 16);",
                self.pointer(mem, "")
            ));
        }
    }

    /// Defines the tables, and gives the lines that find them in a buffer instead.
    fn tables(&mut self) -> Vec<String> {
        let (mut definitions, mut bindings) = (Vec::new(), Vec::new());
        for (number, memory) in self.kernel.memories.iter().enumerate() {
            let Some(mut bytes) = memory.table() else { continue };
            let Layout::Array(element, _) = &memory.layout else {
                unreachable!("a table is an array")
            };
            let (array, values) =
                (self.array_declaration(Mem(number)), self.initialiser(&memory.layout, &mut bytes));
            definitions.push(format!("{}{array} = {values};\n", self.syntax.table));
            let pointer = |name: &str| {
                format!("global const {}", self.declaration(&padded(element), &format!("*{name}")))
            };
            let name = names::of_memory(self.kernel, Mem(number));
            let size = memory.layout.byte_size();
            bindings.push(format!("{} = ({})se_tables;", pointer(&name), pointer("")));
            bindings.push(format!("se_tables += ({size} + 127) / 128 * 128;"));
        }
        if definitions.is_empty() || !self.syntax.can_overflow {
            definitions.iter().for_each(|definition| self.line(definition));
            return Vec::new();
        }
        self.line("#ifndef SE_TABLE_BUFFER");
        definitions.iter().for_each(|definition| self.line(definition));
        self.line("#endif");
        [vec!["#ifdef SE_TABLE_BUFFER".into()], bindings, vec!["#endif".into()]].concat()
    }

    /// For the value at the front of `bytes`, which it takes.
    fn initialiser(&self, layout: &Layout, bytes: &mut &[u8]) -> String {
        let parts: Vec<_> = match layout {
            Layout::Scalar(ty) => {
                let bits = ty.read(bytes);
                *bytes = &bytes[layout.byte_size()..];
                return Number::named(ty.rust_name())
                    .map_or(bits.to_string(), |number| number.literal(bits, self.dialect));
            }
            Layout::Array(_, Len::Known(0)) => vec!["0".into()],
            Layout::Array(element, len) => {
                (0..len.known()).map(|_| self.initialiser(element, bytes)).collect()
            }
            Layout::Record(record) => {
                record.fields.iter().map(|field| self.initialiser(&field.1, bytes)).collect()
            }
            Layout::Slice(_) => unreachable!("a table has a length"),
        };
        format!("{{{}}}", parts.join(", "))
    }

    /// A struct that is passed by value.
    fn aggregate_param(&mut self, ty: &str, mem: Mem, bindings: &mut Vec<String>) -> String {
        let name = names::of_memory(self.kernel, mem);
        if !self.syntax.can_overflow {
            return format!("const {ty} {name}");
        }
        let layout = &self.kernel.memories[mem.0].layout;
        // Mesa 22 counts only the outer length of an array of arrays, and then refuses its true size.
        if has_nested_arrays(layout) {
            let word = layout.align().min(8);
            let (bits, count) = (8 * word, layout.byte_size().div_ceil(word).max(1));
            self.line(format!("typedef struct {{ u{bits} words[{count}]; }} {name}_passed;\n"));
            bindings.push(format!("SE_COPY_WORDS({ty}, {name});"));
            return format!("SE_VALUE_PARAM({ty}, {name})");
        }
        // PoCL 3.1 lays arguments out 8 bytes apart, for a kernel that reads them by their alignment.
        let lowered = match layout.align() {
            9.. => " __attribute__((packed, aligned(8)))",
            _ => "",
        };
        self.line(format!("typedef struct{lowered} {{ {ty} value; }} {name}_passed;\n"));
        bindings.push(format!("SE_COPY_VALUE({ty}, {name});"));
        format!("SE_VALUE_PARAM({ty}, {name})")
    }

    pub fn locals(&mut self) {
        let shared = self.syntax.shared;
        for (number, memory) in self.kernel.memories.iter().enumerate() {
            if matches!(memory.space, Space::Shared) && !matches!(memory.layout, Layout::Slice(_)) {
                let align = self.dialect.pick("__align__(16) ", "");
                self.line(format!("{shared}{align}{};", self.array_declaration(Mem(number))));
            }
        }
        let mut widest = None;
        walk(&self.kernel.body, &mut |stmt| {
            if let Stmt::Collective { result, .. } = stmt {
                widest = widest.max(self.kernel.type_of(*result).byte_size());
            }
        });
        if widest.is_some() && self.has_warps {
            self.line(format!("{shared}u64 se_scratch[{}];", MAX_BLOCK_THREADS / WARP + 1));
        } else if let Some(widest) = widest {
            let fixed = self.kernel.block.map(|block| block.map(Len::known).iter().product());
            let threads = fixed.unwrap_or(MAX_BLOCK_THREADS as u64);
            self.line(format!("{shared}u64 se_scratch[{}];", (threads * widest).div_ceil(8)));
        } else if !self.hazards.watched_loops.is_empty() {
            self.line(format!("{shared}u64 se_scratch[1];"));
        }
        self.enter();
        if self.kernel.body.iter().any(Stmt::has_warp_call) {
            self.line("bool se_lost = false;");
        }
        if self.hazards.has_deaths {
            self.declare_carried(Scalar::Bool, "se_dead");
        }
        for &node in &self.schedule.carried {
            let ty = match node {
                Node::Value(value) => self.kernel.type_of(value),
                Node::Var(var) => self.kernel.vars[var.0].ty,
                Node::Array(mem) => {
                    self.declare_array(mem);
                    continue;
                }
            };
            self.declare_carried(ty, &self.name(node));
        }
    }

    /// Declares an array of the thread's own.
    pub fn declare_array(&mut self, mem: Mem) {
        self.line(format!("{};", self.array_declaration(mem)));
        if self.syntax.suits_pocl && self.analysed.has_barriers {
            self.line(format!("SE_KEEP_ARRAY({});", names::of_memory(self.kernel, mem)));
        }
    }

    /// Declares a value that lives across barriers.
    pub fn declare_carried(&mut self, ty: Scalar, name: &str) {
        let is_pinned = self.syntax.suits_pocl;
        let ty = match ty {
            Scalar::Bool if is_pinned => "SE_CARRIED_BOOL",
            _ => ty.rust_name(),
        };
        let pin = if is_pinned { format!(" SE_PIN({name});") } else { String::new() };
        self.line(format!("{ty} {name} = 0;{pin}"));
    }
}

fn has_nested_arrays(layout: &Layout) -> bool {
    match layout {
        Layout::Scalar(_) | Layout::Slice(_) => false,
        Layout::Array(element, _) => {
            matches!(**element, Layout::Array(..)) || has_nested_arrays(element)
        }
        Layout::Record(record) => record.fields.iter().any(|field| has_nested_arrays(&field.1)),
    }
}

/// C has no empty arrays.
fn padded(layout: &Layout) -> Layout {
    let Layout::Array(element, len) = layout else { return layout.clone() };
    Layout::Array(Box::new(padded(element)), Len::Known(len.known().max(1)))
}
