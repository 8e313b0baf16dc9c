//! What the work-items of a group do together. All of them must be active.

use super::Generator;
use super::memory::{Memory, Sharing};
use super::types::Type;
use super::variant::FAULT;
use crate::case::Space;

impl Generator {
    pub(super) fn cooperate(&mut self) {
        let (mut tile, fence) = match self.rng.u8(..6) {
            0 => return self.barrier(Space::Local, false),
            1 => (self.copy_to_local(), Space::Local),
            2 => (self.count_in_local(), Space::Local),
            3 => (self.reduce_in_local(), Space::Local),
            _ => {
                let space = self.pick([Space::Local, Space::Local, Space::Global]);
                let ty = Type::storable(&mut self.rng);
                let tile = self.fill_tile(space, ty);
                self.barrier(space, false);
                (tile, space)
            }
        };
        tile.sharing = Sharing::ReadOnly;
        let index = self.allowed_index(&tile);
        let place = self.place(&tile, &index);
        self.add_to_sum(tile.ty, &place);
        if self.scope.points > self.grid.items() {
            // The next iteration writes the tile again.
            self.barrier(fence, false);
        } else if self.scope.depth == 1 && !self.scope.in_helper {
            self.scope.memories.push(tile);
        }
    }

    /// Writes a barrier, directly or in a helper.
    pub(super) fn barrier(&mut self, fence: Space, is_fault: bool) {
        let flags = match fence {
            _ if self.chance(20) => "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE",
            Space::Local => "CLK_LOCAL_MEM_FENCE",
            _ => "CLK_GLOBAL_MEM_FENCE",
        };
        let function = match self.generic && self.chance(50) {
            true => "work_group_barrier",
            false => "barrier",
        };
        let mut statement = format!("{function}({flags});");
        if is_fault {
            statement.push(FAULT);
        }
        while self.chance(25) {
            let name = self.name("meet");
            let body = format!("{statement} return sum + 1;");
            self.define(format!("uint {name}(uint sum) {{ {body} }}"));
            statement = format!("sum = {name}(sum);");
        }
        self.line(statement);
    }

    /// New memory with an element for each work-item of this group.
    pub(super) fn tile(&mut self, space: Space, ty: Type) -> Memory {
        let size = self.grid.group_size() as i64;
        let sharing = Sharing::Owned(self.grid.lid());
        if space == Space::Local {
            return self.plain_memory(space, ty, size, sharing);
        }
        let all = self.plain_memory(space, ty, self.grid.items() as i64, sharing);
        Memory {
            pointer: format!("({} + group * {size})", all.pointer),
            length: size,
            ..all
        }
    }

    fn fill_tile(&mut self, space: Space, ty: Type) -> Memory {
        let tile = self.tile(space, ty);
        let (place, value) = (self.place(&tile, "lid"), self.storable_value(ty));
        self.line(format!("{place} = {value};"));
        tile
    }

    fn count_in_local(&mut self) -> Memory {
        let tile = self.fill_tile(Space::Local, Type::UINT);
        self.barrier(Space::Local, false);
        let index = self.index_below(tile.length);
        let address = self.address(&tile, &index.to_string());
        let call = self.atomic_call(&address, tile.ty);
        self.line(call);
        self.barrier(Space::Local, false);
        tile
    }

    fn reduce_in_local(&mut self) -> Memory {
        let tile = self.fill_tile(Space::Local, Type::UINT);
        let (name, half) = (&tile.pointer, self.number(1 << (tile.length.ilog2() - 1)));
        let frame = format!("for (int s = {half}; s > 0; s >>= 1) {{ … }}");
        self.block(&frame, |it| {
            it.barrier(Space::Local, false);
            it.line(format!("if (lid < s) {name}[lid] += {name}[lid + s];"));
        });
        self.barrier(Space::Local, false);
        tile
    }

    fn copy_to_local(&mut self) -> Memory {
        let ty = Type::storable(&mut self.rng);
        let (tile, stride) = (self.tile(Space::Local, ty), self.rng.i64(1..3));
        let (_, last_group) = self.range(&self.grid.group());
        let length = last_group + (tile.length - 1) * stride + 1;
        let source = self.plain_memory(Space::Global, ty, length, Sharing::ReadOnly);
        let (event, count) = (self.name("copy"), self.number(tile.length));
        let operands = format!("{}, {} + group, {count}", tile.pointer, source.pointer);
        let call = match stride {
            1 => format!("async_work_group_copy({operands}, 0)"),
            _ => format!("async_work_group_strided_copy({operands}, {stride}, 0)"),
        };
        self.line(format!("event_t {event} = {call};"));
        self.line(format!("wait_group_events(1, &{event});"));
        tile
    }
}
