use crate::rules::memory::memory_flags::DEVICE_ACCESS;
use crate::rules::prelude::*;
use crate::state::objects::Context;
use clwhy_api::constants::*;

page! {
    /// OpenGL sharing is set up wrongly, or is used with a context or an object that takes no part in it.
    ///
    /// The context names the OpenGL context and its display when it is created. Only what comes from
    /// `clCreateFromGL*` is acquired and released.
    "gl-sharing",
    [CL_INVALID_CONTEXT, CL_INVALID_GL_OBJECT, CL_INVALID_VALUE, CL_INVALID_MIP_LEVEL, CL_INVALID_OPERATION, CL_INVALID_PROPERTY,
     CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR],
    ["clCreateContext*", "clCreateFromGL*", "clEnqueue*GLObjects", "clGetGL*", "clCreateEventFromGLsyncKHR"],
}

const EXTENSION: &str = "cl_khr_gl_sharing";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum GlSharing {
    /// Two keys of a context's properties that exclude each other.
    Clash(u64, u64),
    NullContext,
    NoDisplay,
    NotOffered(String),
    NotShared {
        context: Named,
        is_offered: bool,
    },
    NotFromGl(Named),
    NoTexture(Named),
    Flags(u64),
    Level(i32),
    /// With the name of the parameter.
    NoObject(String),
}

pub fn is_asked_for(mut properties: impl Iterator<Item = (u64, u64)>) -> bool {
    properties
        .any(|(key, value)| matches!(key, CL_GL_CONTEXT_KHR | CL_CGL_SHAREGROUP_KHR) && value != 0)
}

/// For the devices of a context that asks for sharing.
pub fn check_offered(device: &DeviceFacts) -> Result<(), GlSharing> {
    fault_if(!device.offers(EXTENSION), || {
        GlSharing::NotOffered(device.name.clone())
    })
}

/// A NULL is each key's default, so it only explains a refusal.
pub fn check_properties(
    value: impl Fn(u64) -> Option<u64>,
    refused: bool,
) -> Result<(), GlSharing> {
    let is_set = |key: &u64| value(*key).is_some_and(|value| value != 0);
    let systems = [
        CL_CGL_SHAREGROUP_KHR,
        CL_EGL_DISPLAY_KHR,
        CL_GLX_DISPLAY_KHR,
        CL_WGL_HDC_KHR,
    ];
    let mut systems = systems.into_iter().filter(is_set);
    let has_context = is_set(&CL_GL_CONTEXT_KHR);
    Err(match (systems.next(), systems.next()) {
        (Some(first), Some(second)) => GlSharing::Clash(first, second),
        (Some(CL_CGL_SHAREGROUP_KHR), _) if has_context => {
            GlSharing::Clash(CL_CGL_SHAREGROUP_KHR, CL_GL_CONTEXT_KHR)
        }
        _ if !refused => return Ok(()),
        _ if value(CL_GL_CONTEXT_KHR) == Some(0) => GlSharing::NullContext,
        (None, _) if has_context => GlSharing::NoDisplay,
        _ if has_context && value(CL_CONTEXT_INTEROP_USER_SYNC).is_some() => {
            GlSharing::Clash(CL_CONTEXT_INTEROP_USER_SYNC, CL_GL_CONTEXT_KHR)
        }
        _ => return Ok(()),
    })
}

pub fn check_flags(flags: u64) -> Result<(), GlSharing> {
    let foreign = flags & !DEVICE_ACCESS & !MEM_FLAGS.unknown_bits(flags);
    fault_if(foreign != 0, || GlSharing::Flags(foreign))
}

pub fn check_context(driver: &dyn Driver, context: Ref<Context>) -> Result<(), GlSharing> {
    fault_if(!context.shares_with_gl, || GlSharing::NotShared {
        context: context.named(),
        is_offered: context.offers(driver, EXTENSION),
    })
}

/// `object` is OpenGL's name for it.
pub fn check_object(parameter: &str, object: u64) -> Result<(), GlSharing> {
    fault_if(object == 0, || GlSharing::NoObject(parameter.into()))
}

/// With mipmapped images, a level below 0 stands for all of them.
pub fn check_level(
    level: i32,
    blamed: bool,
    offers: impl Fn(&str) -> bool,
) -> Result<(), GlSharing> {
    let is_wrong = level < 0 && !offers("cl_khr_mipmap_image");
    let is_refused = level != 0 && blamed;
    fault_if(is_wrong || is_refused, || GlSharing::Level(level))
}

pub fn check_origin(memory: Ref<Memory>, must_be_texture: bool) -> Result<(), GlSharing> {
    use CallId::*;
    match memory.object.born.call {
        clCreateFromGLTexture | clCreateFromGLTexture2D | clCreateFromGLTexture3D => Ok(()),
        clCreateFromGLBuffer | clCreateFromGLRenderbuffer => {
            fault_if(must_be_texture, || GlSharing::NoTexture(memory.named()))
        }
        _ => match memory.object.owner_as::<Memory>() {
            Some(parent) => check_origin(parent, must_be_texture),
            None => Err(GlSharing::NotFromGl(memory.named())),
        },
    }
}

impl Rule for GlSharing {
    fn describe(&self) -> Diagnosis {
        const HOW: &str = "create the context with CL_GL_CONTEXT_KHR and with CL_GLX_DISPLAY_KHR or CL_EGL_DISPLAY_KHR, while the OpenGL context is current";
        const LACKING: &str =
            "use a device of the GPU that draws, or copy the data through host memory";
        let key = |key: &u64| CONTEXT_PROPERTIES.spell(*key);
        match self {
            Self::Clash(first, second) => Diagnosis::new(format!("is given both {} and {}, which exclude each other", key(first), key(second))).help(HOW),
            Self::NullContext => Diagnosis::new("is given NULL for CL_GL_CONTEXT_KHR")
                .help("likely no OpenGL context is current on this thread: create the window first, and make its context current"),
            Self::NoDisplay => Diagnosis::new("is given an OpenGL context, but no display that it belongs to").help(HOW),
            Self::NotOffered(device) => Diagnosis::new(format!("asks to share with OpenGL, but \"{device}\" lacks cl_khr_gl_sharing"))
                .cause(Cause::Environment)
                .help(LACKING),
            Self::NotShared { context, is_offered } => Diagnosis::new("is used in a context that does not share with OpenGL")
                .at(context.born, "the context was created here, without CL_GL_CONTEXT_KHR")
                .note_if(!is_offered, "its devices lack cl_khr_gl_sharing")
                .help(if *is_offered { HOW } else { LACKING }),
            Self::NotFromGl(memory) => Diagnosis::new(format!("is given {} that does not come from OpenGL", a(&memory.what)))
                .created(memory)
                .help("pass only objects from clCreateFromGLBuffer, clCreateFromGLTexture and clCreateFromGLRenderbuffer"),
            Self::NoTexture(memory) => Diagnosis::new(format!("is given {} that does not come from a texture", a(&memory.what)))
                .created(memory)
                .help("clGetGLObjectInfo tells what it comes from"),
            Self::Flags(flags) => Diagnosis::new(format!("is given {}, which a shared object does not take", MEM_FLAGS.spell_flags(*flags)))
                .help("pass only CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY or CL_MEM_READ_WRITE: OpenGL owns the memory"),
            Self::Level(level) => Diagnosis::new(format!("is given {level} for miplevel"))
                .help("pass 0; another level must exist in the texture, and not every driver shares one"),
            Self::NoObject(name) => Diagnosis::new(format!("is given 0 for {name}, which names no OpenGL object"))
                .help("create the object and give it storage first, with an OpenGL context current"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(list: &[(u64, u64)], refused: bool) -> Option<String> {
        let value = |key| list.iter().find(|it| it.0 == key).map(|it| it.1);
        check_properties(value, refused)
            .err()
            .map(|fault| fault.describe().message)
    }

    #[test]
    fn a_context_names_one_display_beside_its_opengl_context() {
        let (gl, glx, egl) = (CL_GL_CONTEXT_KHR, CL_GLX_DISPLAY_KHR, CL_EGL_DISPLAY_KHR);
        assert_eq!(said(&[(gl, 1), (glx, 2), (egl, 0)], true), None);
        assert!(
            said(&[(gl, 1), (glx, 2), (egl, 3)], false)
                .unwrap()
                .contains("exclude")
        );
        assert!(said(&[(gl, 1)], true).unwrap().contains("no display"));
        assert!(said(&[(gl, 0), (glx, 0)], true).unwrap().contains("NULL"));
        assert_eq!(said(&[(gl, 0), (glx, 0)], false), None);
    }

    #[test]
    fn a_level_below_0_needs_mipmaps_and_one_above_is_left_to_the_driver() {
        assert!(check_level(-1, false, |_| true).is_ok());
        assert!(check_level(-1, false, |_| false).is_err());
        assert!(check_level(1, false, |_| false).is_ok());
        assert!(check_level(1, true, |_| true).is_err());
    }
}
